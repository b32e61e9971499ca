/* AutoPerf's annotations, for `warpgauge record`. Mark 7 becomes the region "mark 7". */
#ifndef WARPGAUGE_PERFPOINT_H
#define WARPGAUGE_PERFPOINT_H

#ifdef __cplusplus
extern "C" {
#endif

void perfpoint_START(int mark);
void perfpoint_END(void);

#ifdef __cplusplus
}
#endif

#endif
