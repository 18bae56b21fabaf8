"""The deadlines that a client has to keep, in seconds. The manual's page on the API states them."""

# For a request's line and headers. It is also how long a connection may stay idle.
HEAD_SECONDS = 30
BODY_SECONDS = 30
UPLOAD_SECONDS = 300
# For taking any more of an answer.
STALLED_CLIENT_SECONDS = 60
