library_program(dnn main.c tensors.c problem.c convolution.c graph.c batch_norm.c recurrent.c
  sampler_and_ctc.c LINK cudnn9)
library_test(dnn_convolution_a100 dnn a100 ARGS convolution)
library_test(dnn_convolution_v100 dnn v100 ARGS older_card)
# With one SM, small problems take the widest tiles.
library_test(dnn_tiles dnn a100 OPTIONS --set sms=1 --check ARGS tiles)
foreach(group interface graph batch_norm recurrent sampler_and_ctc)
  library_test(dnn_${group} dnn a100 OPTIONS --check ARGS ${group})
endforeach()
library_test(dnn_refusals dnn a100 ARGS refusals STATUS 3 EXPECT "PASSED"
  "CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD" "a type other than f16" "cudnnLRNCrossChannelForward")
