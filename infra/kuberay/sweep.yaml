# One sweep. Its driver dies with the head's pod, so Kubernetes submits it again, and it resumes.
apiVersion: batch/v1
kind: Job
metadata: {name: sweep}
spec:
  # Set this to false once the command below is yours.
  suspend: true
  # The pauses double from 10 s to 6 min, so a new head has about 20 minutes to come up.
  backoffLimit: 8
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true}
      containers:
        - name: submit
          image: corefsweep
          command: [ray, job, submit, "--address=http://corefsweep-head-svc:8265", "--"]
          args: [corefsweep, al, litbank]
          env:
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {name: corefsweep, key: auth_token}
