# docs/clusters.md says how to apply this. It needs KubeRay 1.6 and a Secret named `postgres`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: corefsweep
resources: [postgres.yaml, mlflow.yaml, network-policy.yaml, ray-cluster.yaml, sweep.yaml]
images:
  # Set this to where you pushed the image built from infra/Dockerfile.
  - {name: corefsweep, newName: corefsweep, newTag: 0.1.0}
