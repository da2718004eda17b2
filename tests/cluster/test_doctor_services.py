"""`joust doctor` on a real PostgreSQL, MinIO and API server."""

import json
import re

import pytest
from doctor import doctor, troubles
from harness import free_port, joust
from minio import SECRET_KEY


@pytest.fixture
def examine(hub, tmp_path):
    def run(**settings):
        settings = {"data": tmp_path / "data", "reward_models": "tiny/bert-reward"} | settings
        env = {f"JOUST_{name.upper()}": value for name, value in settings.items()}
        checks = doctor(hub.env | env, secrets=["sesame", SECRET_KEY, "hunter22"])
        assert not (tmp_path / "data").exists()
        return checks

    return run


def test_postgres_is_read_and_not_migrated(examine, postgres):
    def said(url):
        return examine(database_url=url)["database"]

    url = postgres.new_database()
    tables = "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"
    assert re.match(r"ok: PostgreSQL 18\.\d+, in .* as joust\. A server will create", said(url))
    assert postgres.sql(tables, url) == "0"
    assert re.match("failed: .*password authentication", said(url.replace("sesame", "sesame2")))
    away = url.replace(f":{postgres.port}/", f":{free_port()}/")
    assert re.match("failed: .*Connection refused.* check database_url", said(away))

    postgres.sql("CREATE ROLE onlooker LOGIN PASSWORD 'sesame@1' IN ROLE pg_read_all_data")
    onlooker = url.replace("//joust:", "//onlooker:")
    assert re.match("failed: The user onlooker may not write.* owner", said(onlooker))
    postgres.sql("CREATE TABLE log (line text)", url)
    assert said(url).startswith("failed: The database has a table log that is not Joust's.")
    postgres.sql("DROP TABLE log", url)

    joust("keys", "list", env={"JOUST_DATABASE_URL": url}, check=True)
    assert re.match("ok: .* up to date", said(url))
    assert said(onlooker).startswith("failed: The user onlooker may not write")
    crowded = examine(database_url=url, database_connections=1000)["database"]
    assert re.match(r"warning: .* only \d+ connections\. Lower database_connections", crowded)
    postgres.sql("UPDATE joust_schema SET version = version + 1", url)
    assert re.match("failed: .* newer Joust", said(url))


def test_a_folder_with_another_databases_models(examine, serve, postgres):
    url = postgres.new_database()
    server = serve(database_url=url)
    server.deploy("tiny/llama")
    assert troubles(examine(data=server.data, database_url=url)) == {}
    for other in ("", postgres.new_database()):
        said = examine(data=server.data, database_url=other)["database"]
        assert re.match("failed: .* another database.* JOUST_DATABASE_URL", said)


def test_a_bucket_is_read_and_neither_made_nor_claimed(examine, serve, minio):
    settings = minio.settings()
    bucket = minio.folder / settings["artifacts_url"].split("/")[2]
    assert re.match("warning: .* is not there. A server will create", examine(**settings)["s3"])
    assert not bucket.exists()
    said = examine(**settings | {"s3_secret_key": "hunter22"})["s3"]
    assert re.match("failed: .*SignatureDoesNotMatch.* Check the keys", said)
    said = examine(**settings | {"s3_endpoint": f"http://127.0.0.1:{free_port()}"})["s3"]
    assert re.match("failed: S3 is unavailable.* s3_endpoint", said)

    server = serve(**settings)
    server.deploy("tiny/llama")
    assert re.match("ok: .* holds 2 converted models", examine(data=server.data, **settings)["s3"])
    assert re.match("failed: .* another Joust database", examine(**settings)["s3"])
    unclaimed = settings | {"artifacts_url": f"s3://{bucket.name}/other"}
    assert re.match("ok: .* holds 0 converted models", examine(**unclaimed)["s3"])
    assert [path.name for path in bucket.iterdir()] == ["models"]


@pytest.mark.parametrize(
    ("serving", "kind"), [("deployment", "Deployments"), ("kserve", "InferenceServices")]
)
def test_the_charts_role_is_enough_and_nothing_is_created(examine, kube, minio, serving, kind):
    namespace = kube.new_namespace(f"workers.serving={serving}")
    checks = examine(**minio.settings(), **namespace.settings())
    expected = f"ok: The namespace {namespace.name} accepts Jobs, and workers as {kind}."
    assert checks["cluster"] == expected
    assert checks.keys().isdisjoint(["processor", "gpu", "memory"])
    assert namespace.leftovers() == []


def test_what_a_cluster_would_refuse(examine, kube, minio, tmp_path):
    namespace = kube.new_namespace()

    def said(**changes):
        return examine(**minio.settings(), **namespace.settings() | changes)["cluster"]

    stranger = kube.write_kubeconfig("stranger", {"token": "hunter22"}, namespace.name)
    assert re.match("failed: .*Unauthorized.* Renew", said(kubeconfig=stranger))
    assert re.match("failed: .*forbidden.* role", said(kubernetes_namespace="default"))
    (tmp_path / "templates.yaml").write_text(json.dumps({"jobPod": {"nodeSelectr": {"a": "b"}}}))
    misspelt = said(kubernetes_templates=tmp_path / "templates.yaml")
    assert re.match("failed: .*nodeSelectr.* kubernetes_templates", misspelt)

    path = f"apis/rbac.authorization.k8s.io/v1/namespaces/{namespace.name}/roles/joust"
    role = kube.call("GET", path)
    role["rules"] = [r for r in role["rules"] if r["resources"] not in (["secrets"], ["pods/log"])]
    kube.call("PUT", path, role)
    assert re.match("failed: .* may not get pods/log, or create secrets. Add that", said())
