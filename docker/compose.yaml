name: motorium

x-common: &common
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      ROS_DISTRO: ${MOTORIUM_ROS_DISTRO:-jazzy}  # A sourced host has a ROS_DISTRO of its own.
  image: motorium:${MOTORIUM_ROS_DISTRO:-jazzy}
  init: true
  stop_signal: SIGINT
  shm_size: 512m  # Fast DDS passes messages through shared memory.
  environment:
    ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    GZ_IP: 127.0.0.1
    MOTORIUM_DATA: /data
    DISPLAY: ${DISPLAY:-}

services:
  simulation:
    <<: *common
    command: [ros2, launch, motorium_bringup, gazebo.launch.py, "gui:=${GUI:-false}"]
    volumes:
      - memory:/root/.motorium
      - /tmp/.X11-unix:/tmp/.X11-unix:ro

  tests:
    <<: *common
    profiles: [tests]
    command: [python3, -m, pytest]

volumes:
  memory:
