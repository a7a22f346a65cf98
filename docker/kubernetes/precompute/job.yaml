apiVersion: batch/v1
kind: Job
metadata:
  name: skycensus-precompute
spec:
  completionMode: Indexed
  # The number of shards, and how many run concurrently.
  completions: 8
  parallelism: 8
  # A retried shard skips the blocks that are already stored. Node disruptions do not count towards this limit.
  backoffLimitPerIndex: 4
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    spec:
      restartPolicy: Never
      # Writes are atomic, so the pod needs no graceful shutdown.
      terminationGracePeriodSeconds: 1
      containers:
        - name: skycensus
          image: skycensus
          args: [precompute, --shard=$(JOB_COMPLETION_INDEX)/N]
          resources:
            requests: {cpu: 4, memory: 3Gi}
            limits: {cpu: 4, memory: 3Gi}
