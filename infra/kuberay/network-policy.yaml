# MLflow has no login, so only this namespace's pods, and `kubectl port-forward`, may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: tracking}
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [mlflow, postgres]}]
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {}}]
