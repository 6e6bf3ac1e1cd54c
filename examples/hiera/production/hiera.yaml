version: 5
hierarchy:
  - name: Per node
    path: "nodes/%{trusted.certname}.yaml"
  - name: Per site
    path: "sites/%{facts.site}.yaml"
  - name: Common
    path: common.yaml
