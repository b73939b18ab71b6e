# Parses the standard headers once for each library of generated C++, instead of once for each message.
function(precompile_typesupport_headers)
  foreach(suffix cpp fastrtps_c fastrtps_cpp introspection_cpp)
    set(target ${PROJECT_NAME}__rosidl_typesupport_${suffix})
    if(TARGET ${target})
      target_precompile_headers(${target} PRIVATE <algorithm> <array> <memory> <string> <vector>)
      if(suffix MATCHES fastrtps)
        target_precompile_headers(${target} PRIVATE <fastcdr/Cdr.h>)
      endif()
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL precompile_typesupport_headers)
