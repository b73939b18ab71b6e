cmake_minimum_required(VERSION 3.20)
project(motorium_bringup NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}/../.." REALPATH)

ament_python_install_package(motorium PACKAGE_DIR "${root}/src/motorium")
install(DIRECTORY "${root}/config" "${root}/launch" "${root}/urdf" DESTINATION share/${PROJECT_NAME})
install(PROGRAMS scripts/motorium DESTINATION bin)
install(PROGRAMS scripts/motorium DESTINATION lib/${PROJECT_NAME})

# An executable for each entry of the table of nodes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/config/nodes.yaml")
file(STRINGS "${root}/config/nodes.yaml" nodes REGEX "^[a-z_]+:$")
list(TRANSFORM nodes REPLACE ":" "")
foreach(node IN LISTS nodes)
  configure_file(scripts/node.in "nodes/${node}" @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/nodes/${node}" DESTINATION lib/${PROJECT_NAME})
endforeach()

ament_package()
