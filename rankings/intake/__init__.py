"""Scores that come through RabbitMQ, and the messages that are refused."""
