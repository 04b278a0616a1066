# Corpora, and results that MLflow has not yet taken, outlive the head's pod.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: head-data}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: corefsweep}
spec:
  rayVersion: 2.61.0
  authOptions: {mode: token}
  enableInTreeAutoscaling: true
  autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        restartPolicy: Never
        securityContext: {runAsNonRoot: true, fsGroup: 1000}
        containers:
          - name: head
            image: corefsweep
            env:
              - {name: MLFLOW_TRACKING_URI, value: "http://mlflow:5000"}
              # For the link that a sweep prints: where `kubectl port-forward` puts MLflow.
              - {name: COREFSWEEP_MLFLOW_UI, value: "http://127.0.0.1:5000"}
              # The size of the workers below. With it, a sweep waits for them to be added.
              - {name: COREFSWEEP_AUTOSCALING, value: "CPU=4,GPU=1"}
            resources:
              limits: {cpu: "2", memory: 8Gi}
            volumeMounts: [{name: data, mountPath: /data}]
        volumes:
          - name: data
            persistentVolumeClaim: {claimName: head-data}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, fsGroup: 1000}
          tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
          containers:
            - name: worker
              image: corefsweep
              resources:
                limits: {cpu: "4", memory: 24Gi, nvidia.com/gpu: "1"}
              volumeMounts: [{name: data, mountPath: /data}]
          volumes: [{name: data, emptyDir: {}}]
