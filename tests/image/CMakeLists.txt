set(several -gencode arch=compute_75,code=[sm_75,compute_75]
            -gencode arch=compute_86,code=[sm_86,compute_86])
warpgauge_cuda_program(scale.zstd.fatbin scale.cu -fatbin ${several} -Xfatbin=-compress-all)
warpgauge_cuda_program(scale.lz4.fatbin scale.cu -fatbin -Xfatbin=-compress-all,-compress-mode=speed)
warpgauge_cuda_program(scale.plain.fatbin scale.cu -fatbin --no-compress)
warpgauge_cuda_program(scale.cubin scale.cu -cubin -lineinfo)
warpgauge_cuda_program(scale.bare.cubin scale.cu -cubin)
warpgauge_cuda_program(lines.ptx lines.cu -ptx -lineinfo)
warpgauge_cuda_program(lines.cubin lines.cu -cubin -lineinfo)
warpgauge_cuda_program(lines.sm_90.cubin lines.cu -cubin -lineinfo -arch=sm_90)
warpgauge_cuda_program(lines.linked.cubin lines.cu -dlink -cubin -rdc=true -lineinfo)

add_compile_definitions(PROGRAM_DIR="${WARPGAUGE_PROGRAM_DIR}")
warpgauge_unit_tests(image wg_ptx)
