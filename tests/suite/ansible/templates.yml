root: /opt/a
port: 80
ratio: 1.5
flag: true
nothing: ~
names: [b, a]
users: {ann: {uid: 1}}
people: [{name: bo, age: 3, admin: true}, {name: al, age: 4}]
numbered: {1: one}
own: {host: db, url: "{{ own.host }}:{{ port }}"}
own_alias: "{{ own }}"
raw: !unsafe "{{ port }}"
raw_list: !unsafe ["{{ port }}"]
lines: |
  {% for name in names %}
  - {{ name }}
  {% endfor %}
  {{ port }}
broken: "a{{ nowhere }}"
