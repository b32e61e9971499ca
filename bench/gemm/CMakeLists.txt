add_executable(gemm_product EXCLUDE_FROM_ALL product.c)
target_include_directories(gemm_product PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gemm_product PRIVATE cublas13 cuda library_headers)
set_target_properties(gemm_product PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
