// The end of every kernel's source. The family before it has defined Args, Shared and run.
#pragma once

struct Params {
    Args args;
    Program program;
};

ENTRY_POINT
