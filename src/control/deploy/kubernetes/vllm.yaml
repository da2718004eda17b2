# Laid over templates.yaml for the runtime `vllm`. vLLM generates, and our worker formats, truncates
# and picks the best reply.

workerPod:
  volumes:
    - {name: shared-memory, emptyDir: {medium: Memory}}
  initContainers:
    - name: unpack
      image: ${image}
      command: [joust-worker, --in-pod, unpack, "/work/${checkpoint}", "/work/${model}"]
      resources:
        requests: {cpu: "1", memory: 1Gi}
        limits: {cpu: "1", memory: 1Gi}
      volumeMounts:
        - {name: work, mountPath: /work}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      terminationMessagePolicy: FallbackToLogsOnError
    # A sidecar: the worker starts once the probe has passed.
    - name: vllm
      image: vllm/vllm-openai:v0.32.0
      restartPolicy: Always
      command: [vllm, serve, "/work/${model}", "${vllm_arguments}"]
      env:
        - {name: HOME, value: /work}
        - {name: USER, value: joust}
        - {name: HF_HUB_OFFLINE, value: "1"}
        - {name: VLLM_NO_USAGE_STATS, value: "1"}
        - {name: VLLM_ALLOW_RUNTIME_LORA_UPDATING, value: "1"}
        - {name: VLLM_HOST_IP, value: 127.0.0.1}
        - {name: GLOO_SOCKET_IFNAME, value: lo}
        - name: VLLM_API_KEY
          valueFrom: {secretKeyRef: {name: "${secrets}-env", key: VLLM_API_KEY}}
      startupProbe:
        exec:
          command:
            - python3
            - -c
            - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/health")
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: 360
      resources:
        requests: {cpu: "${cpus}", memory: "${memory}"}
        limits: {nvidia.com/gpu: "${gpus}"}
      volumeMounts:
        - {name: work, mountPath: /work}
        - {name: shared-memory, mountPath: /dev/shm}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      terminationMessagePolicy: FallbackToLogsOnError
  containers:
    - name: worker
      args: [--upstream, "http://127.0.0.1:8000", --upstream-model, model, --upstream-tokens]
      resources:
        requests: {memory: "${worker_memory}"}
        limits: {memory: "${worker_memory}", nvidia.com/gpu: "${worker_gpus}"}
