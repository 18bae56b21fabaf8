"""kombu's connection with safe defaults, for the queue of scores and for Celery."""

import ssl
from typing import Any

import kombu


class BrokerConnection(kombu.Connection):
    """With TLS, it checks the certificate and the host's name. kombu's own checks neither."""

    @property
    def qos_semantics_matches_spec(self) -> bool:
        """Makes Celery limit its prefetch by consumer: quorum queues refuse a limit by channel."""
        return True

    def _init_params(self, **params: Any) -> None:  # type: ignore[override]
        # kombu calls this for each of several hosts in turn, with what its URL says.
        given = params["ssl"] if isinstance(params["ssl"], dict) else {}
        transport = params["transport"] or "amqp"
        if transport == "rediss" or (transport == "redis" and given):
            params["ssl"] = {"ssl_cert_reqs": ssl.CERT_REQUIRED} | given
        elif transport == "amqps" or (transport == "amqp" and params["ssl"]):
            params["ssl"] = {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": params["hostname"]}
        super()._init_params(**params)
