# What `cmake --install` and the packages hold; docs/installing.md has the layout. The launcher
# finds lib/warpgauge beside its own bin/, so those two names are fixed and the whole can be moved.
#
#   product   a target for all that is installed
#   bundled   a component, left out unless asked for: the system's libraries that the launcher needs

function(warpgauge_targets_under folder result)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder ${subfolders})
    warpgauge_targets_under(${subfolder} more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

set(manual_page ${PROJECT_BINARY_DIR}/warpgauge.1)
add_custom_command(OUTPUT ${manual_page} COMMAND warpgauge manual > ${manual_page} DEPENDS warpgauge)
add_custom_target(product ALL DEPENDS ${manual_page})

set_target_properties(warpgauge PROPERTIES
  INSTALL_RPATH $ORIGIN/../lib/warpgauge/bundled BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS warpgauge RUNTIME_DEPENDENCY_SET needed DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/warpgauge/bundled
  COMPONENT bundled EXCLUDE_FROM_ALL
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")

# No loader searches this folder, so nothing in it can shadow a real CUDA library.
warpgauge_targets_under(${PROJECT_SOURCE_DIR} targets)
foreach(target ${targets})
  get_target_property(type ${target} TYPE)
  set(folder "")
  if(type STREQUAL EXECUTABLE)
    get_target_property(folder ${target} RUNTIME_OUTPUT_DIRECTORY)
  elseif(type MATCHES "^(SHARED|MODULE)_LIBRARY")
    get_target_property(folder ${target} LIBRARY_OUTPUT_DIRECTORY)
  endif()
  if(folder STREQUAL CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    install(TARGETS ${target} DESTINATION lib/warpgauge)
    add_dependencies(product ${target})
  endif()
endforeach()
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python DESTINATION lib/warpgauge
  PATTERN __pycache__ EXCLUDE)

# src/record installs the library of regions, in lib/warpgauge/record.
configure_file(${CMAKE_CURRENT_LIST_DIR}/warpgauge.pc.in warpgauge.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/warpgauge.pc DESTINATION lib/pkgconfig)
install(FILES src/record/include/warpgauge.h DESTINATION include)

set(shells src/cli/shells/warpgauge)
install(FILES ${shells}.bash DESTINATION share/bash-completion/completions RENAME warpgauge)
install(FILES ${shells}.zsh DESTINATION share/zsh/site-functions RENAME _warpgauge)
install(FILES ${shells}.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ${manual_page} DESTINATION share/man/man1)
install(FILES README.md LICENSE DESTINATION share/doc/warpgauge)
install(DIRECTORY docs examples DESTINATION share/doc/warpgauge USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)

# The terms of the libraries that are linked in or bundled.
foreach(package ${WARPGAUGE_PACKAGES})
  unset(terms)
  find_file(terms copyright PATHS ${CMAKE_PREFIX_PATH} /usr PATH_SUFFIXES share/doc/${package}
    NO_DEFAULT_PATH NO_CACHE)
  string(REGEX REPLACE "-dev$" .txt name ${package})
  if(terms)
    install(FILES ${terms} DESTINATION share/doc/warpgauge/licences RENAME ${name})
  endif()
endforeach()
