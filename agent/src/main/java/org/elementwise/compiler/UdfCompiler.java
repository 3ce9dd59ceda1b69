package org.elementwise.compiler;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.UserDefinedType;
import org.elementwise.compiler.analysis.PurityChecker;
import org.elementwise.compiler.analysis.TypeInference;
import org.elementwise.compiler.analysis.TypedFunction;
import org.elementwise.compiler.analysis.TypedInstruction;
import org.elementwise.compiler.codegen.BytecodeGenerator;
import org.elementwise.compiler.ir.IrModule;
import org.elementwise.compiler.ir.IrPrinter;
import org.elementwise.compiler.ir.UnsupportedUdfException;
import org.elementwise.compiler.runtime.ArgumentConverter;
import org.elementwise.compiler.runtime.CompiledUdf;
import org.elementwise.compiler.runtime.ConversionRules;
import org.elementwise.compiler.runtime.ResultConverter;
import org.elementwise.compiler.runtime.UdfProperties;
import org.elementwise.compiler.types.LocalZone;
import org.elementwise.compiler.types.PyType;
import org.elementwise.compiler.types.PyTypeSet;
import org.elementwise.udf.UdfCallSite.ConversionMode;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.util.LruCache;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The compiler's driver: turns the IR of a Python UDF into a JVM class, a subclass of {@link
 * CompiledUdf}. Generated classes are cached, and shared by UDFs that differ only in the values of
 * their constants. A call that the class cannot evaluate {@linkplain
 * org.elementwise.compiler.types.Fallback falls back} to Python.
 *
 * <p>A set of types is an int bit mask, as {@link PyTypeSet} defines it.
 */
public final class UdfCompiler {
  private static final Logger LOG = LoggerFactory.getLogger(UdfCompiler.class);
  private static final int MAX_CACHED_CLASSES = 256;

  private record CompiledClass(Class<? extends CompiledUdf> udfClass, UdfProperties properties) {}

  private static final Map<List<Object>, CompiledClass> CLASS_CACHE =
      LruCache.create(MAX_CACHED_CLASSES);

  /**
   * Defines a single class, so that the class can be unloaded after its eviction from the cache.
   */
  private static final class SingleClassLoader extends ClassLoader {
    SingleClassLoader() {
      super(CompiledUdf.class.getClassLoader());
    }

    Class<? extends CompiledUdf> defineUdfClass(byte[] classFile) {
      return defineClass(BytecodeGenerator.CLASS_NAME, classFile, 0, classFile.length)
          .asSubclass(CompiledUdf.class);
    }
  }

  private UdfCompiler() {}

  /** Returns true if compiled code can take or return values of {@code type}. */
  public static boolean supportsType(DataType type) {
    return DataTypeUtils.allLeafTypesMatch(
        type,
        leafType ->
            leafType instanceof UserDefinedType<?> udt
                ? "pyspark.ml.linalg.VectorUDT".equals(udt.pyUDT())
                : DataTypeUtils.isRawEncodable(leafType));
  }

  /**
   * Returns a new instance of the compiled UDF, for one of the UDF's call sites in a query, in one
   * task.
   *
   * @param serializedIr the IR function, which the Python worker translated from the UDF's
   *     bytecode, in Python's {@code marshal} format
   * @param constants the constant pool that the IR's operands refer to
   * @param binaryAsBytes whether a binary argument is {@code bytes} rather than a {@code bytearray}
   * @throws UnsupportedUdfException if the UDF must run in Python
   */
  public static CompiledUdf compile(
      byte[] serializedIr,
      List<?> constants,
      List<DataType> argumentTypes,
      DataType resultType,
      ConversionMode mode,
      boolean binaryAsBytes) {
    int[] argumentTypeSets = toArgumentTypeSets(argumentTypes);
    int[] constantTypeSets = PyTypeSet.ofEachValue(constants);
    int[] nestedConstantTypeSets = constants.stream().mapToInt(PyTypeSet::ofNestedItems).toArray();
    int acceptedTypes = ResultConverter.getAcceptedTypes(resultType, mode);
    // The buffers give the arrays equality by content.
    List<Object> cacheKey =
        Arrays.asList(
            ByteBuffer.wrap(serializedIr),
            IntBuffer.wrap(constantTypeSets),
            IntBuffer.wrap(nestedConstantTypeSets),
            IntBuffer.wrap(argumentTypeSets),
            acceptedTypes);
    CompiledClass compiledClass =
        CLASS_CACHE.computeIfAbsent(
            cacheKey,
            _ -> {
              IrModule module = IrModule.deserialize(serializedIr);
              if (LOG.isDebugEnabled()) {
                LOG.debug("Compiling a Python UDF:\n{}", IrPrinter.formatModule(module));
              }
              PurityChecker.requirePure(module, constantTypeSets, nestedConstantTypeSets);
              TypedFunction function =
                  TypeInference.inferTypes(module, argumentTypeSets, constantTypeSets);
              requireCompatibleResultType(function, resultType, acceptedTypes);
              return generateClass(function, nestedConstantTypeSets, module.hasSideEffects());
            });
    CompiledUdf udf;
    try {
      udf = compiledClass.udfClass().getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Could not instantiate a compiled UDF", e);
    }
    LocalZone localZone =
        (LocalZone) constants.stream().filter(LocalZone.class::isInstance).findFirst().orElse(null);
    udf.initialize(
        constants,
        argumentTypes,
        resultType,
        new ConversionRules(mode, binaryAsBytes, localZone),
        compiledClass.properties());
    return udf;
  }

  /** Returns the {@link PyTypeSet} of each argument, which always includes None. */
  static int[] toArgumentTypeSets(List<DataType> argumentTypes) {
    return argumentTypes.stream()
        .mapToInt(
            type -> PyTypeSet.of(ArgumentConverter.toPyType(type)) | PyTypeSet.of(PyType.NONE))
        .toArray();
  }

  private static CompiledClass generateClass(
      TypedFunction udf, int[] nestedConstantTypeSets, boolean hasSideEffects) {
    BytecodeGenerator generator = new BytecodeGenerator(udf, nestedConstantTypeSets);
    byte[] classFile = generator.generateClassFile();
    return new CompiledClass(
        new SingleClassLoader().defineUdfClass(classFile),
        new UdfProperties(
            generator.getFallbackReasons(), generator.mutatesCollections(), hasSideEffects));
  }

  /**
   * Rejects a function whose compiled code could never return a non-null value of {@code
   * resultType}, unless the function returns None on every path.
   */
  private static void requireCompatibleResultType(
      TypedFunction udf, DataType resultType, int acceptedTypes) {
    String location = udf.getLocation();
    int returnedTypes = udf.resultTypes;
    if ((returnedTypes & acceptedTypes) != 0) {
      return;
    }
    for (TypedInstruction typed : udf.streamReachableInstructions().toList()) {
      if (typed.alwaysFallsBack()) {
        throw typed.createUnsupportedException();
      }
    }
    if (returnedTypes == 0) {
      throw new UnsupportedUdfException(location, "it never returns");
    }
    if (returnedTypes != PyTypeSet.of(PyType.NONE)) {
      throw new UnsupportedUdfException(
          location,
          "it returns "
              + PyTypeSet.describeTypes(returnedTypes)
              + ", but its return type is "
              + resultType.typeName());
    }
  }
}
