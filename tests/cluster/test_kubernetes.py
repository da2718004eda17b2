"""Servers on a real API server, under the chart's role, with a stand-in for the node."""

import base64
import itertools
import json
import os
import signal
import sys
import threading
from pathlib import Path

import pytest
from fake_hub import Repo, adapter_files
from harness import CHAT, call, scrape, wait_for
from minio import SECRET_KEY
from rig import refusal_to_start, run_suite
from upstreams import KEY, FakeUpstream, piece
from vllms import KINDS, ROPE, flags_of, greedy, vllm_program

QUICK = {"best_of": 2, "max_output_tokens": 8}


@pytest.fixture
def templates(tmp_path):
    """Writes an operator's templates, and returns the file."""

    def write(**forms):
        (tmp_path / "templates.yaml").write_text(json.dumps(forms))
        return tmp_path / "templates.yaml"

    return write


@pytest.mark.parametrize("serving", ["deployment", "kserve"])
def test_the_contract_holds(kube, node, minio, serving):
    # In so long a namespace, an InferenceService's name has to be shortened.
    namespace = kube.new_namespace(f"workers.serving={serving}", length=36)
    variables = minio.suite_variables() | {"JOUST_TEST_KUBECONFIG": namespace.kubeconfig}
    run_suite("Kubernetes/DeployerContract.*", **variables)
    kind = "inferenceservices" if serving == "kserve" else "deployments"
    assert len(namespace.list(kind)) == 1  # The worker that cannot load outlives its deployer.
    kube.call("DELETE", namespace.path(kind))
    wait_for(lambda: namespace.leftovers() == [])


def test_jobs_and_service_accounts(namespace, minio):
    variables = minio.suite_variables() | {"JOUST_TEST_KUBECONFIG": namespace.kubeconfig}
    run_suite("Kubernetes/ClusterJobs.*", **variables)


def output_tokens(url, token=None):
    return sum(sample.value for sample in scrape(url, token)["joust_worker_output_tokens_total"])


def pods_of(kind, node, namespace):
    """Those of models for "worker", and those of shared reward models for "reward"."""
    return [
        pod for pod in node.workers(namespace) if pod.metadata["name"].startswith(f"joust-{kind}")
    ]


def token_of_worker(namespace):
    found = (
        each["data"].get("JOUST_WORKER_TOKEN")
        for each in namespace.list("secrets")
        if "data" in each and each["metadata"]["name"].startswith("joust-worker")
    )
    return base64.b64decode(next(filter(None, found))).decode()


def test_replicas_are_sticky_outlive_the_server_and_go_at_teardown(
    serve, namespace, node, minio, hub
):
    hub.add("acme/gated", token="hf_developer")
    settings = minio.settings() | namespace.settings()
    server = serve(**settings, kubernetes_replicas=2, quantization_check="on")
    model = server.deploy("acme/gated", hf_auth_token="hf_developer", generation_params=QUICK)
    log = server.log(model)
    assert (log.count("runs `convert`"), log.count("runs `measure`")) == (2, 1)
    assert "the KL divergence is" in log
    assert "on 0 tokens" not in log
    assert server.files() == []
    assert namespace.list("jobs") == []
    wait_for(lambda: len(node.workers(namespace)) == 4)  # Two have the reward model.

    token = token_of_worker(namespace)
    public = json.dumps([namespace.list("deployments"), node.commands]) + log + server.output()
    assert [each for each in (token, SECRET_KEY, "hf_developer") if each in public] == []
    pods = pods_of("worker", node, namespace)
    assert call(f"{pods[0].url}/v1/models/model:predict", CHAT, server.key)[0] == 401

    def tokens_written():
        return [output_tokens(pod.url, token) for pod in pods]

    def replica_for(conversation):
        before = tokens_written()
        server.ok(f"models/{model}/chat", CHAT | {"conversation_id": conversation})
        wait_for(lambda: tokens_written() != before)
        return tokens_written()[0] == before[0]

    conversations = itertools.count()
    wait_for(lambda: replica_for(next(conversations)))
    wait_for(lambda: not replica_for(next(conversations)))
    chosen = [replica_for(conversation) for conversation in range(8)]

    server.stop(signal.SIGKILL)
    server.start()
    assert [replica_for(conversation) for conversation in range(8)] == chosen
    assert pods_of("worker", node, namespace) == pods

    for pod in pods:
        pod.processes["worker"].kill()
    wait_for(lambda: "The container worker ran out of memory (OOMKilled)" in server.log(model))
    server.ok(f"models/{model}/chat", CHAT)

    server.ok(f"models/{model}/deactivate", {})
    server.ok(f"models/{model}/teardown", {})
    wait_for(lambda: namespace.leftovers() == [] == minio.models(settings))


def test_a_worker_of_an_earlier_release_is_replaced(serve, kube, namespace, minio):
    server = serve(**minio.settings(), **namespace.settings())
    model = server.deploy("tiny/llama", generation_params=QUICK)
    server.stop()
    earlier = namespace.list("deployments")
    for each in earlier:
        path = namespace.path("deployments", each["metadata"]["name"])
        assert kube.call("PATCH", path, {"metadata": {"labels": {"joust/protocol": None}}})

    def uids(deployments):
        return {each["metadata"]["uid"] for each in deployments}

    server.start()
    wait_for(lambda: uids(earlier).isdisjoint(uids(namespace.list("deployments"))))
    wait_for(lambda: server.api(f"models/{model}/chat", CHAT)[0] == 200)


def test_a_server_removes_its_own_leftovers_and_no_others(serve, namespace, node, minio):
    ours, theirs = (serve(**minio.settings(), **namespace.settings()) for _ in range(2))
    theirs.deploy("tiny/llama", reward_model="none", generation_params=QUICK)
    kept = node.workers(namespace)
    model = ours.deploy("tiny/llama", reward_model="none", generation_params=QUICK)

    # It is deactivated where the cluster does not hear of it.
    ours.stop()
    ours.env["JOUST_DEPLOYER"] = "processes"
    ours.start().ok(f"models/{model}/deactivate", {})
    ours.stop()
    assert len(namespace.list("deployments")) == 2
    ours.env["JOUST_DEPLOYER"] = "kubernetes"
    ours.start()
    wait_for(lambda: node.workers(namespace) == kept)


def test_a_job_ends_with_its_server_and_the_next_one_runs_it_again(serve, namespace, minio, hub):
    hub.add("acme/slow", barrier=(barrier := threading.Barrier(2)))
    server = serve(**minio.settings(), **namespace.settings())
    model = server.submit("acme/slow", reward_model="none")
    wait_for(lambda: barrier.n_waiting == 1)
    server.stop()
    wait_for(lambda: namespace.leftovers() == [])
    hub.repos["acme/slow"].barrier = None
    barrier.wait()
    assert server.start().settled(model)["status"] == "deployed"


@pytest.mark.parametrize(
    ("forms", "reason"),
    [
        (
            {"jobPod": {"initContainers": [{"name": "run", "image": "absent:1"}]}},
            "The container run cannot start (ImagePullBackOff: Back-off pulling image",
        ),
        (
            {"workerPod": {"nodeSelector": {"gpu": "h100"}}},
            "No node can run the pod (Unschedulable",
        ),
        ({"workerPod": {"hostNetwork": True}}, "violates PodSecurity"),
        ({"workerPod": {"containers": [{"name": "worker", "envFrom": None}]}}, "has no token"),
    ],
)
def test_why_a_pod_fails_is_in_the_log(serve, namespace, minio, templates, forms, reason):
    settings = minio.settings() | namespace.settings()
    patience = 5 if "Unschedulable" in reason else 60
    server = serve(**settings, kubernetes_templates=templates(**forms), start_timeout=patience)
    model = server.submit("tiny/llama", reward_model="none")
    assert server.settled(model)["status"] == "failed"
    assert reason in server.log(model)
    wait_for(lambda: namespace.leftovers() == [] == minio.models(settings))


def test_what_the_cluster_would_refuse_stops_the_start(kube, namespace, minio, templates, tmp_path):
    settings = minio.settings() | namespace.settings()

    def refusal(**changes):
        return refusal_to_start(tmp_path / "data", settings | changes)

    typo = templates(jobPod={"nodeSelektor": {"a": "b"}})
    assert 'unknown field "spec.template.spec.nodeSelektor"' in refusal(kubernetes_templates=typo)
    assert 'cannot list resource "inferenceservices"' in refusal(kubernetes_serving="kserve")
    assert "is forbidden" in refusal(kubernetes_namespace="default")
    assert "Set artifacts_url" in refusal(artifacts_url="")

    # The API server's own certificate is that of a user who has no rights.
    user = {"client-certificate": kube.certificate.name, "client-key": kube.key.name}
    assert 'User "test" cannot list' in refusal(kubeconfig=kube.write_kubeconfig("test", user))


def test_an_inference_services_schema_is_enforced(kube, minio, templates, tmp_path):
    settings = minio.settings() | kube.new_namespace("workers.serving=kserve").settings()
    typo = templates(inferenceService={"spec": {"predictor": {"minReplica": 1}}})
    message = refusal_to_start(tmp_path / "data", settings | {"kubernetes_templates": typo})
    assert 'unknown field "spec.predictor.minReplica"' in message


@pytest.mark.parametrize("scorer_gpus", ["", "1"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_inference_service_runs_our_worker_beside_vllm(
    serve, kube, node, minio, templates, tmp_path, kind, scorer_gpus
):
    image = tmp_path / "image"
    image.mkdir()
    (image / "python3").symlink_to(sys.executable)
    node.images["vllm:test"] = f"{image}:{vllm_program(kind, image).parent}:/usr/bin:/bin"
    namespace = kube.new_namespace("workers.serving=kserve")
    # The real one is a build for the CPU, which needs these beside the template's own arguments.
    for_a_cpu = ["--enforce-eager", "--dtype=float32", "--kv-cache-memory-bytes=100000000"]
    sidecar = {"name": "vllm", "image": "vllm:test", "args": for_a_cpu}
    forms = templates(vllmPod={"initContainers": [sidecar]})
    cluster = {"kubernetes_runtime": "vllm", "kubernetes_gpus": 1, "kubernetes_templates": forms}
    cluster["kubernetes_scorer_gpus"] = scorer_gpus
    server = serve(**minio.settings(), **namespace.settings(), **cluster)
    settings = {"profile": "f16", "reward_model": "tiny/llama-reward", "generation_params": QUICK}
    model = server.deploy("tiny/llama3-rope", **settings)
    assert len(server.ok(f"models/{model}/chat", CHAT)["candidates"]) == 2
    _, answer = call(f"{server.url}/v1/completions", {"model": model} | greedy(ROPE), server.key)
    assert answer["choices"][0]["text"] == ROPE["text"]

    (pod,) = pods_of("worker", node, namespace)
    assert call(f"http://{pod.address}:8000/v1/models")[0] == 401
    (worker,), vllm = pod.spec["containers"], pod.spec["initContainers"][-1]
    assert flags_of(vllm["command"])["--max-model-len"] == "512"
    assert vllm["resources"]["limits"] == {"nvidia.com/gpu": "1"}
    assert worker["resources"]["limits"]["nvidia.com/gpu"] == "0"
    assert worker["resources"]["requests"]["memory"] != vllm["resources"]["requests"]["memory"]
    rewards = [each.spec["containers"][0] for each in pods_of("reward", node, namespace)]
    gpus = [each["resources"]["limits"]["nvidia.com/gpu"] for each in rewards]
    assert gpus == (["1"] if scorer_gpus else [])
    assert worker["readinessProbe"]["httpGet"]["path"] == "/health"


def test_a_hosted_model_gets_a_pod_without_a_gpu_and_its_key_in_a_secret(
    serve, namespace, node, minio
):
    cluster = {"kubernetes_runtime": "vllm", "kubernetes_gpus": 1}
    server = serve(**minio.settings(), **namespace.settings(), **cluster)
    with FakeUpstream() as host:
        host.models = (403, {})  # A key may be good for chats alone.
        host.reply = lambda body: [piece("Aye.", reason="stop")]
        repo = f"http://localhost:{host.server_port}#$(JOUST_UPSTREAM_KEY)"
        model = server.deploy(repo, upstream_key=KEY, reward_model="none", generation_params=QUICK)
        assert server.ok(f"models/{model}/chat", CHAT)["model_output"] == "Aye."
    assert {key for _, key in host.calls} == {f"Bearer {KEY}"}
    assert {body["model"] for body in host.streams} == {"$(JOUST_UPSTREAM_KEY)"}

    (pod,) = node.workers(namespace)
    assert [each["name"] for each in pod.spec["initContainers"]] == ["fetch"]
    assert pod.spec["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "0"
    public = [namespace.list("deployments"), node.commands, server.record(model), server.output()]
    assert KEY not in json.dumps(public)
    server.ok(f"models/{model}/deactivate", {})
    wait_for(lambda: namespace.leftovers() == [])


def test_a_real_model_goes_from_submit_to_teardown_on_two_servers(
    serve, namespace, node, minio, postgres, templates
):
    # The real Hub, and for the Jobs this machine's cache of it, as if it were a volume.
    hub = {name: os.environ.get(name, "") for name in ("HF_ENDPOINT", "HF_HOME", "HF_HUB_CACHE")}
    home = hub["HF_HOME"] or Path.home() / ".cache" / "huggingface"
    run = {"name": "run", "env": [{"name": "HF_HOME", "value": str(home)}]}
    settings = (
        minio.settings()
        | namespace.settings()
        | {
            "database_url": postgres.new_database(),
            "reward_models": "cross-encoder/ms-marco-MiniLM-L6-v2",
            "kubernetes_templates": templates(jobPod={"initContainers": [run]}),
        }
    )
    first, second = (serve(hub, **settings) for _ in range(2))
    short = QUICK | {"max_input_tokens": 256}
    models = [
        first.submit("HuggingFaceTB/SmolLM2-135M-Instruct", profile="q4", generation_params=short),
        second.submit("distilbert/distilgpt2", generation_params=short),
    ]
    for model in models:
        assert first.settled(model)["status"] == "deployed", first.log(model)
    assert len(minio.models(settings)) == 3
    pods = node.workers(namespace)
    assert (len(pods), len(pods_of("reward", node, namespace))) == (3, 1)

    battle = first.ok("battles", CHAT)
    first.stop(signal.SIGKILL)
    names = second.ok(f"battles/{battle['battle_id']}/vote", {"winner": "a"})
    assert {names["a"], names["b"]} == set(models)
    assert second.ok(f"models/{models[0]}/chat", CHAT)["model_output"] != ""
    wait_for(lambda: second.ok("leaderboard")[names["a"]]["num_wins"] == 1)
    assert node.workers(namespace) == pods

    for model in models:
        second.ok(f"models/{model}/deactivate", {})
        second.ok(f"models/{model}/teardown", {})
    wait_for(lambda: namespace.leftovers() == [] == minio.models(settings))
    assert node.workers(namespace) == []


def test_adapters_share_their_bases_pods_and_each_replica_gets_them(
    serve, namespace, node, minio, hub
):
    hub.add("a/base", "mistral")
    hub.repos["a/one"] = Repo(adapter_files())
    hub.repos["a/two"] = Repo(adapter_files(lora_alpha=1, alpha_pattern={}))
    server = serve(**minio.settings(), **namespace.settings(), kubernetes_replicas=2)
    models = [
        server.deploy(repo, reward_model="none", generation_params=QUICK)
        for repo in ("a/one", "a/two")
    ]
    wait_for(lambda: len(node.workers(namespace)) == 2)

    def replies(model):
        chats = (CHAT | {"seed": 1, "conversation_id": str(number)} for number in range(12))
        return {server.ok(f"models/{model}/chat", chat)["model_output"] for chat in chats}

    one, two = map(replies, models)
    assert (len(one), len(two), len(one | two)) == (1, 1, 2)
