- name: Start the canary
  ansible.builtin.debug:
    msg: "listening on {{ http_port }}"
  vars:
    http_port: 9090
  when: "'canary' in group_names"
