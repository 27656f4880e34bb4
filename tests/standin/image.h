// What the stand-in NVRTC gives as a cubin: this header, then a shared object for the host.
#ifndef STANDIN_IMAGE_H
#define STANDIN_IMAGE_H

#define IMAGE_MAGIC "standin"

typedef struct {
    char magic[sizeof IMAGE_MAGIC];
    long bytes;
} ImageHeader;

#endif
