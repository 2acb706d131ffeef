# For `kubectl apply -k`. Add monitoring.yaml where the Prometheus Operator is installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: yanshi
resources: [yanshi.yaml]
images:
  - name: yanshi
    # Where you pushed it.
    newName: yanshi
