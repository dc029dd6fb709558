"""A server's /q/metrics, as Prometheus's own parser reads them."""

import requests
from prometheus_client.parser import text_string_to_metric_families


class Metrics:
    def __init__(self, server) -> None:
        self.response = requests.get(server.health_url + "/q/metrics", timeout=60)
        assert self.response.status_code == 200, self.response.text
        self.families = list(text_string_to_metric_families(self.response.text))

    def samples(self, name: str, **labels: str) -> list:
        """`name` is without its `kochab_`."""
        return [
            sample
            for family in self.families
            for sample in family.samples
            if sample.name == "kochab_" + name and labels.items() <= sample.labels.items()
        ]

    def sum(self, name: str, **labels: str) -> float:
        return sum(sample.value for sample in self.samples(name, **labels))
