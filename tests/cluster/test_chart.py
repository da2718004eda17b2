"""The Helm chart, before a real API server."""

import json

import pytest
from harness import Server
from kube import CHART, IMAGE

BETWEEN = "}\n{"  # kubectl prints one object after another.
LARGE = {
    "database": "postgresql",
    "server": {"replicas": 3},
    "imagePullSecrets": [{"name": "registry"}],
    "workers": {"serving": "kserve", "runtime": "vllm", "gpus": 1, "replicas": 2},
    "templates": {"vllmPod": {"nodeSelector": {"gpu": "h100"}}},
    "settings": {"request_rate": 1_000_000, "retirement": "off"},
}


@pytest.mark.parametrize("values", [{}, LARGE], ids=["default", "large"])
def test_the_chart_is_valid_and_a_server_starts_with_its_settings(kube, minio, tmp_path, values):
    s3 = minio.settings()
    required = {
        "image": IMAGE,
        "s3": {"url": s3.pop("artifacts_url"), "endpoint": s3.pop("s3_endpoint")},
    }
    (tmp_path / "values.json").write_text(json.dumps(required | values))
    namespace = kube.new_namespace(f"workers.serving={'kserve' if values else 'deployment'}")
    chart = [CHART, "--values", tmp_path / "values.json", "--namespace", namespace.name]
    kube.ok("helm", "lint", "--strict", *chart)

    # A pod that the namespace's policy would refuse is a warning here.
    strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "-o", "json"]
    manifests = kube.ok("helm", "template", "other", *chart)
    made = kube.ok("kubectl", "create", "-n", namespace.name, *strictly, "-f", "-", input=manifests)
    objects = {each["kind"]: each for each in json.loads(f"[{made.replace(BETWEEN, '},{')}]")}
    assert ("PersistentVolumeClaim" in objects) == (values == {})

    for name, text in objects["ConfigMap"]["data"].items():
        (tmp_path / name).write_text(text)
    elsewhere = {
        "kubeconfig": namespace.kubeconfig,
        "kubernetes_templates": tmp_path / "templates.yaml",
    }
    env = {f"JOUST_{name.upper()}": value for name, value in (s3 | elsewhere).items()}
    with Server(tmp_path, JOUST_CONFIG=tmp_path / "joust.yaml", **env) as server:
        assert server.ok("leaderboard") == {}


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("image=", "Set image"),
        ("server.replicas=2", "SQLite has room for one server"),
        ("workers.gpu=1", "gpu"),
    ],
)
def test_values_that_cannot_work_are_refused(kube, value, complaint):
    values = f"--set=image={IMAGE},s3.url=s3://b,{value}"
    refused = kube.run("helm", "template", "joust", CHART, values)
    assert refused.returncode != 0
    assert complaint in refused.stderr


def test_with_a_role_workers_and_jobs_get_an_account_without_the_servers_rights(kube):
    values = f"--set=image={IMAGE},s3.url=s3://b,s3.roleArn=arn:aws:iam::123456789012:role/joust"
    manifests = kube.ok("helm", "template", "joust", CHART, values)
    assert manifests.count("eks.amazonaws.com/role-arn") == 2
    assert manifests.count("serviceAccountName: joust-workers") == 3
    strictly = ["--dry-run=server", "--validate=strict", "-o", "name", "-f", "-"]
    made = kube.ok("kubectl", "create", *strictly, input=manifests).split()
    assert "serviceaccount/joust-workers" in made
