add_executable(judging EXCLUDE_FROM_ALL judging.c)
target_link_libraries(judging PRIVATE wg_store wg_history)
set_target_properties(judging PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
