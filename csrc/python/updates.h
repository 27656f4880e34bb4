// Runs code that updates tables. It gathers into scratch, and the tables change only once it has
// ended well. An Updater, of pygpured._language.updates, has each table's scratch.
#ifndef PYGPURED_UPDATES_H
#define PYGPURED_UPDATES_H

#include "python/binding.h"

// As lang_call.
bool updates_run(Binding *binding, View *results);

#endif
