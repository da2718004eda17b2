"""Converted models in a real MinIO."""

import http.server
import json
import shutil
import signal
import threading

from harness import CHAT, wait_for
from minio import ACCESS_KEY, SECRET_KEY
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


def test_a_damaged_copy_is_fetched_again_and_a_lost_object_is_converted_again(serve, minio):
    settings = minio.settings()
    server = serve(**settings)
    model = server.deploy("tiny/llama", reward_model="none")
    (name,) = minio.models(settings)
    copy = server.data / "s3-cache" / name
    whole = copy.read_bytes()

    def replies():
        return server.api(f"models/{model}/chat", CHAT)[0] == 200

    server.stop()
    copy.write_bytes(whole[:-4096] + bytes(4096))
    server.start()
    wait_for(replies)
    assert copy.read_bytes() == whole
    assert "converted again" not in server.log(model)

    server.stop()
    shutil.rmtree(minio.folder / settings["artifacts_url"].removeprefix("s3://") / name)
    server.start()
    wait_for(replies)
    assert minio.models(settings) == [name]
    assert "is gone, so it is converted again" in server.log(model)


class PodIdentityAgent(http.server.BaseHTTPRequestHandler):
    """A mock, which hands out MinIO's own keys."""

    def do_GET(self):
        self.send_response(200 if self.headers["Authorization"] == "the pod's token" else 401)
        self.end_headers()
        keys = {"AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY, "Token": ""}
        self.wfile.write(json.dumps(keys | {"Expiration": "2100-01-01T00:00:00Z"}).encode())

    def log_request(self, *_):
        pass


def test_a_server_gets_its_keys_from_a_role(serve, minio, tmp_path):
    (tmp_path / "token").write_text("the pod's token")
    settings = minio.settings(s3_access_key="", s3_secret_key="")
    with http.server.HTTPServer(("127.0.0.1", 0), PodIdentityAgent) as agent:
        threading.Thread(target=agent.serve_forever, args=(0.01,), daemon=True).start()
        role = {
            "HOME": tmp_path,
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://127.0.0.1:{agent.server_port}/v1",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": tmp_path / "token",
        }
        serve(role, **settings).deploy("tiny/llama", reward_model="none")
        agent.shutdown()
    assert len(minio.models(settings)) == 1
