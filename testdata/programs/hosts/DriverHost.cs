// Makes its runtime raise the signals that it uses, then loads the PTX file named on the command line, if any.
using System;
using System.Runtime.InteropServices;
using System.Threading;

static class DriverHost {
  const string Driver = "libcuda.so.1";
  [DllImport(Driver)] static extern int cuInit(uint flags);
  [DllImport(Driver)] static extern int cuDevicePrimaryCtxRetain(out IntPtr context, int device);
  [DllImport(Driver)] static extern int cuCtxSetCurrent(IntPtr context);
  [DllImport(Driver)] static extern int cuCtxSynchronize();
  [DllImport(Driver)] static extern int cuModuleLoad(out IntPtr module, string path);
  [DllImport(Driver)] static extern int cuModuleGetFunction(out IntPtr function, IntPtr module, string name);
  [DllImport(Driver)] static extern int cuMemAlloc_v2(out ulong address, ulong size);
  [DllImport(Driver)] static extern int cuLaunchKernel(IntPtr function, uint gridX, uint gridY, uint gridZ,
      uint blockX, uint blockY, uint blockZ, uint shared, IntPtr stream, IntPtr[] arguments, IntPtr extra);

  static volatile bool spinning, collected;
  static int[] nothing = null;
  static int zero = 0;

  static void RaiseSignals() {
    try { Console.WriteLine(nothing.Length); } catch (NullReferenceException) { Console.WriteLine("caught null"); }
    try { Console.WriteLine(1 / zero); } catch (DivideByZeroException) { Console.WriteLine("caught zero"); }
    var busy = new Thread(() => { while (!collected) spinning = true; });
    busy.Start();
    while (!spinning) Thread.Yield();
    GC.Collect();
    collected = true;
    busy.Join();
  }

  static int Main(string[] args) {
    RaiseSignals();
    if (args.Length == 0) return 0;
    IntPtr context, module, square, argument = Marshal.AllocHGlobal(8);
    ulong data;
    cuInit(0);
    cuDevicePrimaryCtxRetain(out context, 0);
    cuCtxSetCurrent(context);
    if (cuModuleLoad(out module, args[0]) != 0) return 2;
    cuModuleGetFunction(out square, module, "square");
    cuMemAlloc_v2(out data, 32 * sizeof(int));
    Marshal.WriteInt64(argument, (long)data);
    cuLaunchKernel(square, 1, 1, 1, 32, 1, 1, 0, IntPtr.Zero, new[] { argument }, IntPtr.Zero);
    Console.WriteLine("status " + cuCtxSynchronize());
    return 0;
  }
}
