#include <iostream>

#include "serac/version.h"

int main() { std::cout << "serac " << serac::version() << '\n'; }
