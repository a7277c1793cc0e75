// A PyTorch extension that takes a tensor's address, so that it compiles without the slow torch/extension.h.
#include <Python.h>

__global__ void square(int *data) {
  int value = data[threadIdx.x];
  data[threadIdx.x] = value * value;  // @square
}

static PyObject *launch(PyObject *, PyObject *arguments) {
  unsigned long long address;
  int count;
  if (!PyArg_ParseTuple(arguments, "Ki", &address, &count)) return nullptr;
  square<<<1, count>>>(reinterpret_cast<int *>(address));
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"square", launch, METH_VARARGS, nullptr}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "squares", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_squares() { return PyModule_Create(&definition); }
