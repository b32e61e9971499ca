warpgauge_cuda_program(corpus corpus.cu -arch=sm_75)
set_target_properties(program_corpus PROPERTIES EXCLUDE_FROM_ALL ON)
