from prometheus_client.parser import text_string_to_metric_families

from tests.client import bearer

TOKEN = "a-token-for-prometheus"


def scrape(api):
    return parse(api.get("/metrics", bearer(TOKEN)))


def parse(response):
    """`value(name, **labels)`: the sum of the samples that match, or None if there are none."""
    assert response.status_code == 200, response.text
    samples = [s for each in text_string_to_metric_families(response.text) for s in each.samples]

    def value(name, **labels):
        found = [s for s in samples if s.name == f"rostrum_{name}"]
        found = [s.value for s in found if labels.items() <= s.labels.items()]
        return sum(found) if found else None

    return value
