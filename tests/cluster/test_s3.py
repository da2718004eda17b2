"""Converted models in a real MinIO."""

import shutil
import signal

from harness import CHAT, wait_for
from minio import SECRET_KEY
from rig import refusal_to_start, run_suite


def test_the_contract_holds(minio):
    run_suite("S3/ArtifactsContract.*", **minio.suite_variables())


def test_faults_are_outlived_or_leave_nothing(minio, proxy):
    run_suite("S3/Bucket.*", **minio.suite_variables(proxy.url))


def test_a_server_with_local_workers_keeps_its_models_in_the_bucket(serve, minio, hub, proxy):
    settings = minio.settings(s3_endpoint=proxy.url)
    server = serve(**settings)
    model = server.deploy("tiny/llama")
    assert len(minio.models(settings)) == 2
    assert server.files() == minio.models(settings)
    reply = server.ok(f"models/{model}/chat", CHAT | {"seed": 1})["model_output"]

    # It loses its copies and the Hub, and is killed while it fetches them.
    server.stop()
    shutil.rmtree(server.data / "s3-cache")
    shutil.rmtree(hub.cache)
    hub.repos.clear()
    proxy.inject("read hang")
    server.start()
    assert proxy.hanging.wait(60)
    server.stop(signal.SIGKILL)
    server.start()
    assert server.ok(f"models/{model}/chat", CHAT | {"seed": 1})["model_output"] == reply

    server.ok(f"models/{model}/deactivate", {})
    server.ok(f"models/{model}/teardown", {})
    wait_for(lambda: minio.models(settings) == [])
    assert list((server.data / "s3-cache").iterdir()) == []
    assert SECRET_KEY not in server.output() + server.log(model)


def test_a_wrong_key_or_another_databases_prefix_stops_the_start(serve, minio, tmp_path):
    settings = minio.settings(s3_region="eu-north-1")
    message = refusal_to_start(tmp_path / "data", settings | {"s3_secret_key": "hunter22"})
    assert "SignatureDoesNotMatch" in message
    assert "hunter22" not in message

    serve(**settings)
    assert "the models of another Joust database" in refusal_to_start(tmp_path / "data", settings)
