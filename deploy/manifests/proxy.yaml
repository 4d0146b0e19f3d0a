# Puts "quorate proxy" between Cluster Autoscaler and its externalgrpc provider. See docs/cluster-autoscaler.md.
#
# To run the proxy in a pod of its own, give it --listen=:7424, --tls-cert, --tls-key and --client-ca, and use this
# cloud-config. The autoscaler speaks TLS only if "cert" is set.
#
#   address: quorate-proxy.kube-system.svc:7424 # A name that the proxy's certificate has
#   cert: /client/tls.crt
#   key: /client/tls.key
#   cacert: /client/ca.crt
apiVersion: v1
kind: ConfigMap
metadata: { name: cluster-autoscaler-cloud-config, namespace: kube-system }
data:
  cloud-config: |
    address: 127.0.0.1:7424
    # Twice the default, because an outage of the service takes a third of it from the provider.
    grpc_timeout: 10s
---
# Not an object: merge this into the pod template of the autoscaler's Deployment. The proxy gets the files that the
# cloud-config had for the provider. It reads them at start, so restart it after a renewal.
containers:
  - name: cluster-autoscaler
    image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.36.1
    command: [./cluster-autoscaler, --cloud-provider=externalgrpc, --cloud-config=/config/cloud-config]
    volumeMounts: [{ name: config, mountPath: /config }]
  - name: quorate
    image: YOUR_QUORATE_IMAGE
    command: [quorate, proxy]
    args:
      - --server=quorate.quorate.svc:7420
      - --ca=/quorate/ca.crt
      - --token-file=/var/run/secrets/kubernetes.io/serviceaccount/token
      - --provider=provider.kube-system.svc:8086
      - --provider-ca=/provider/ca.crt
      - --provider-cert=/provider/tls.crt
      - --provider-key=/provider/tls.key
      - --enforce
    volumeMounts: [{ name: quorate, mountPath: /quorate }, { name: provider, mountPath: /provider }]
volumes:
  - { name: config, configMap: { name: cluster-autoscaler-cloud-config } }
  - { name: quorate, configMap: { name: quorate-ca } }
  - { name: provider, secret: { secretName: provider-client } }
