apiVersion: v1
kind: Service
metadata: {name: mlflow}
spec:
  selector: {app: mlflow}
  ports: [{port: 5000}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: mlflow}
spec:
  serviceName: mlflow
  selector:
    matchLabels: {app: mlflow}
  template:
    metadata:
      labels: {app: mlflow}
    spec:
      # Otherwise the Service sets MLFLOW_PORT to a URL, which the server takes for its own option.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      containers:
        - name: mlflow
          image: corefsweep
          command:
            - mlflow
            - server
            - --host=0.0.0.0
            - --workers=2
            - --artifacts-destination=/data/artifacts
            - --allowed-hosts=mlflow:5000,localhost:5000,127.0.0.1:5000
          env:
            - {name: MLFLOW_BACKEND_STORE_URI, value: "postgresql+psycopg2://mlflow@postgres/mlflow"}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: postgres, key: password}
          readinessProbe:
            tcpSocket: {port: 5000}
          resources:
            requests: {cpu: "1", memory: 2Gi}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
