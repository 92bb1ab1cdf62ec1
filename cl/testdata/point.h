#pragma once
typedef float real;
struct point { int id; real weight; };
