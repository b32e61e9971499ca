add_library(nvidia-ml SHARED devices.c memory.c refused.c system.c)
target_link_libraries(nvidia-ml PRIVATE wg_gpu wg_metrics cuda_headers ${CMAKE_DL_LIBS})
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1)
target_link_options(nvidia-ml PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
