set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The simulator is loaded into other people's processes, where only the CUDA names may show.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# A folder of their own, so that these libraries never shadow a real CUDA installation.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpgauge)

add_compile_definitions(_GNU_SOURCE WARPGAUGE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla)
# A fused multiply-add where the source has none would make results depend on the host.
add_compile_options(-ffp-contract=off -fno-math-errno)

if(WARPGAUGE_WERROR)
  add_compile_options(-Werror)
endif()
if(WARPGAUGE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  message(FATAL_ERROR "Warpgauge runs on Linux. docs/installing.md says what to do elsewhere.")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/Requirements.cmake)
