ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base

SHELL ["/bin/bash", "-o", "pipefail", "-c"]
# rosbags is a pip key of rosdep, which has no key for c3d, cachetools, Numba 0.68 or pydantic 2.
# The constraint keeps the NumPy that ROS was built against.
ENV PIP_BREAK_SYSTEM_PACKAGES=1 PIP_CONSTRAINT=/etc/pip-constraints.txt
WORKDIR /motorium

# The manifests come first, so that a change to the code does not install everything again.
COPY src/motorium_interfaces/package.xml src/motorium_interfaces/
COPY src/motorium_bringup/package.xml src/motorium_bringup/
RUN python3 -c 'import numpy; print(f"numpy=={numpy.__version__}")' > "$PIP_CONSTRAINT" \
 && apt-get update \
 && apt-get install --yes --no-install-recommends python3-hatchling python3-pip \
 && rosdep update --rosdistro "$ROS_DISTRO" \
 && rosdep install --from-paths src --ignore-src --default-yes \
 && pip install --no-cache-dir "numba>=0.68" "pydantic>=2.11" c3d cachetools \
 && rm -rf /var/lib/apt/lists/*

COPY . .
RUN . "/opt/ros/$ROS_DISTRO/setup.sh" && colcon build

ENTRYPOINT ["/motorium/docker/entrypoint.sh"]
CMD ["ros2", "launch", "motorium_bringup", "gazebo.launch.py", "gui:=false"]
