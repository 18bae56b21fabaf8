"""Scores that come through RabbitMQ or Kafka, and the messages that are refused."""
