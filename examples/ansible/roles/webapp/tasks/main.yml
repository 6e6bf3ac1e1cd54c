- name: Write the configuration
  ansible.builtin.debug:
    msg: "{{ workers }} workers on port {{ http_port }}"

- ansible.builtin.import_tasks: start.yml
