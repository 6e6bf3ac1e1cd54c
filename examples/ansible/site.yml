- name: Web servers
  hosts: web
  gather_facts: false
  roles:
    - webapp
