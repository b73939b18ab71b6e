# Shortens the build of a message package for the ROS wheels, with which only Python nodes run.
if(NOT CMAKE_CXX_COMPILER_LOADED)
  return()  # The package has no messages.
endif()

# rclpy uses the C type support, so none is generated for C++.
find_package(rosidl_default_generators REQUIRED)
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")

# One translation unit for each library parses the headers once, instead of once for each message.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The type descriptions define static variables of the same name, so they are compiled separately.
function(exclude_descriptions_from_unity_build)
  get_target_property(sources ${PROJECT_NAME}__rosidl_generator_c SOURCES)
  list(FILTER sources INCLUDE REGEX "__description\\.c$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
cmake_language(DEFER CALL exclude_descriptions_from_unity_build)
