format: 1
revision: 11
actions:
- name: wave
  takes:
  - {file: takes/ca2b9e650d10f5d8.csv, start: 0.25, end: 3.02, subject: synthetic 1, sum: 4002.134675}
  - {file: takes/aaf5f1cb7efab820.csv, start: 0.77, end: 2.6, subject: synthetic 2, sum: 3800.685721}
- name: 鞠躬
  takes:
  - {file: takes/144ec7fb343429da.csv, start: 0.34, end: 2.77, sum: 3471.31025}
- name: reach
  takes:
  - {file: takes/4a1afcd7cc638422.csv, start: 3.2, end: 5.0, objects: takes/9e862557cad1003d.csv, sum: 1529.374833}
- name: lift
  takes:
  - {file: takes/e1b0cdaabb58bddc.csv, start: 4.92, end: 6.62, objects: takes/752371a57a2c37f9.csv, sum: 1657.528024}
- name: place
  takes:
  - {file: takes/56e4207de3812a7c.csv, start: 6.52, end: 11.92, objects: takes/bfe0437702fb6e02.csv, sum: 5137.51757}
counter_examples:
- name: stumble
  takes:
  - {file: takes/8dde60c70b0dbced.csv, start: 0.26, end: 2.1, sum: 2770.959786}
routines:
- name: greet
  showings:
  - - {do: wave}
    - {do: 鞠躬}
  - - {do: 鞠躬}
    - {do: wave}
- name: fetch
  showings:
  - - {do: reach}
    - {do: lift}
    - {do: place}
tasks:
- name: tea
  showings:
  - - do: fetch
      object: teapot
      at: tray
      offset: [0.0, -0.08, 0.075]
    - {do: greet}
responses:
- {name: when wave, when: wave, do: greet, priority: 0}
- name: when kettle boiled
  states: [kettle boiled]
  do: fetch
  object: cup
  priority: 2
conditions:
- {name: at_mouth, near: head, within: 0.25}
forgotten:
- section: actions
  position: 2
  item:
    name: cheer
    takes:
    - {file: takes/ac144d46d0d9b575.csv, start: 0.25, end: 2.92}
