package org.elementwise.compiler;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.bytebuddy.jar.asm.ClassReader;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.unsafe.types.UTF8String;
import org.elementwise.compiler.analysis.IntrinsicRegistry;
import org.elementwise.compiler.analysis.TypeInference;
import org.elementwise.compiler.analysis.TypedFunction;
import org.elementwise.compiler.codegen.BytecodeGenerator;
import org.elementwise.compiler.intrinsics.VectorOps;
import org.elementwise.compiler.ir.IrModule;
import org.elementwise.compiler.ir.MarshalConstantReader;
import org.elementwise.compiler.ir.UnsupportedUdfException;
import org.elementwise.compiler.runtime.CompiledUdf;
import org.elementwise.compiler.types.PyTypeSet;
import org.elementwise.python.codec.PickleCodec;
import org.elementwise.udf.UdfCallSite.ConversionMode;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.vector.ValueVector;

/**
 * Compiles the functions that the Python package {@code oracle} generates, and compares their
 * results with CPython's. So that it also runs on Java 8, it uses no test library, no nested class,
 * and no API that the build cannot backport.
 */
final class CpythonComparison {
  private static final int MAX_REPORTED_DIFFERENCES = 40;

  /**
   * The constant pool tags of names and of references to classes and members. A string or a number
   * in a generated class could come from the user's code.
   */
  private static final List<Integer> ALLOWED_CONSTANT_TAGS = Arrays.asList(1, 7, 9, 10, 12);

  /** Part of the reason that the frontend reports when it raises an unexpected exception. */
  private static final String FRONTEND_ERROR_TEXT = "reading its bytecode or captured values";

  /** Only the cases that sweep over Unicode have this many rows. Most of those fall back. */
  private static final int MIN_SWEEP_ROW_COUNT = 100;

  private final List<String> differences = new ArrayList<>();
  private final Set<Method> coveredIntrinsics = new HashSet<>();
  private final Map<String, Integer> functionCountByUnsupportedReason = new TreeMap<>();
  private int pythonMinorVersion;
  private boolean hasNumpy;
  private int functionCount;
  private int compiledFunctionCount;
  private int pythonResultCount;
  private int compiledResultCount;

  /**
   * Reads the cases from standard input, and throws if any differs or too few compile.
   *
   * @param arguments the COUNT that the oracle was started with
   */
  public static void main(String[] arguments) throws IOException {
    compareAll(System.in, Integer.parseInt(arguments[0]));
  }

  static void compareAll(InputStream cases, int randomFunctionCount) throws IOException {
    CpythonComparison comparison = new CpythonComparison();
    PushbackInputStream input = new PushbackInputStream(cases);
    DataInputStream dataInput = new DataInputStream(input);
    for (int nextByte; (nextByte = input.read()) >= 0; ) {
      input.unread(nextByte);
      byte[] pickledCase = new byte[dataInput.readInt()];
      dataInput.readFully(pickledCase);
      comparison.checkCase((Map<?, ?>) PickleCodec.unpickle(pickledCase));
    }
    comparison.verifyTotals(randomFunctionCount);
  }

  private void verifyTotals(int randomFunctionCount) {
    System.out.printf(
        "Python 3.%d on Java %s: %d of %d functions compiled, and returned %d of %d values%n",
        pythonMinorVersion,
        System.getProperty("java.specification.version"),
        compiledFunctionCount,
        functionCount,
        compiledResultCount,
        pythonResultCount);
    assertTrue(
        differences.isEmpty(),
        differences.size()
            + " differences: "
            + differences.stream().limit(MAX_REPORTED_DIFFERENCES).toList());
    // The oracle generates three kinds of random functions.
    int randomCount = 3 * randomFunctionCount;
    int systematicCount = functionCount - randomCount;
    assertTrue(
        compiledFunctionCount > systematicCount * 9 / 10 + randomCount * 6 / 10,
        "Too few functions compiled: " + functionCountByUnsupportedReason);
    assertTrue(
        compiledResultCount > pythonResultCount / 2, "Over half of the calls fell back to Python");
    // Each Python uses only one algorithm for sum, and 3.8 lacks two methods of str.
    List<String> unavailableMethodNames =
        Arrays.asList(
            pythonMinorVersion < 12 ? "compensatedSum" : "sum",
            pythonMinorVersion < 9 ? "removePrefix" : "",
            pythonMinorVersion < 9 ? "removeSuffix" : "");
    List<Method> uncoveredIntrinsics =
        IntrinsicRegistry.streamMethods()
            .filter(method -> !coveredIntrinsics.contains(method))
            .filter(method -> hasNumpy || method.getDeclaringClass() != VectorOps.class)
            .filter(method -> !unavailableMethodNames.contains(method.getName()))
            .toList();
    assertTrue(uncoveredIntrinsics.isEmpty(), "No function uses " + uncoveredIntrinsics);
  }

  private static void assertTrue(boolean condition, String message) {
    if (!condition) {
      throw new AssertionError(message);
    }
  }

  /** Compiles one function for each of its candidate result types. */
  private void checkCase(Map<?, ?> testCase) {
    functionCount++;
    pythonMinorVersion = (Integer) testCase.get("minor_version");
    hasNumpy = (Boolean) testCase.get("has_numpy");
    String source = (String) testCase.get("source");
    String unsupportedReason = (String) testCase.get("unsupported_reason");
    if (unsupportedReason.contains(FRONTEND_ERROR_TEXT)) {
      differences.add(source + unsupportedReason);
    }
    List<DataType> resultTypes =
        unsupportedReason.isEmpty() ? parseTypes(testCase.get("result_types")) : List.of();
    boolean isCompiled = false;
    for (int index = 0; index < resultTypes.size(); index++) {
      try {
        compareResults(
            testCase,
            resultTypes.get(index),
            (List<?>) ((List<?>) testCase.get("expected_results")).get(index));
        isCompiled = true;
      } catch (UnsupportedUdfException e) {
        unsupportedReason = e.getMessage();
      } catch (RuntimeException | LinkageError e) {
        throw new AssertionError(source, e);
      }
    }
    if (!isCompiled) {
      functionCountByUnsupportedReason.merge(unsupportedReason, 1, Integer::sum);
      return;
    }
    compiledFunctionCount++;
    if ((Boolean) testCase.get("has_side_effects")) {
      differences.add(source + "is compiled, but has side effects");
    }
  }

  private void compareResults(Map<?, ?> testCase, DataType resultType, List<?> expectedResults) {
    byte[] serializedIr = (byte[]) testCase.get("serialized_ir");
    List<DataType> argumentTypes = parseTypes(testCase.get("argument_types"));
    List<?> constants = MarshalConstantReader.readSequence((byte[]) testCase.get("constants"));
    // This mode has the fewest coercions: only that of an int to a string.
    CompiledUdf udf =
        UdfCompiler.compile(
            serializedIr,
            constants,
            argumentTypes,
            resultType,
            ConversionMode.ARROW_LEGACY_PANDAS,
            true);
    List<?> rows = (List<?>) testCase.get("rows");

    List<ValueVector> arguments =
        IntStream.range(0, argumentTypes.size())
            .mapToObj(index -> buildArgumentVector(argumentTypes.get(index), rows, index))
            .toList();
    ValueVector results = new ValueVector(resultType, rows.size());
    int resultCount = 0;
    for (int rowId = 0; rowId < rows.size(); rowId++) {
      for (int index = 0; index < arguments.size(); index++) {
        udf.bindArgument(index, arguments.get(index), rowId);
      }
      if (udf.evaluateRow(results, rowId)) {
        resultCount++;
        String actual = formatValue(results.getValue(rowId), resultType);
        if (!actual.equals(expectedResults.get(rowId))) {
          differences.add(
              String.format(
                  "%s%s: %s, but CPython %s%n",
                  testCase.get("source"),
                  formatArguments(arguments, rowId),
                  actual,
                  expectedResults.get(rowId)));
          return;
        }
      }
    }
    if (resultCount > 0) {
      inspectGeneratedCode(serializedIr, constants, argumentTypes);
    }
    if (rows.size() < MIN_SWEEP_ROW_COUNT && ((List<?>) testCase.get("result_types")).size() == 1) {
      compiledResultCount += resultCount;
      pythonResultCount +=
          (int)
              expectedResults.stream()
                  .filter(expected -> !expected.toString().startsWith("raises"))
                  .count();
    }
  }

  /** Records the intrinsics that the generated class calls, and checks its constant pool. */
  private void inspectGeneratedCode(
      byte[] serializedIr, List<?> constants, List<DataType> argumentTypes) {
    int[] argumentTypeSets = UdfCompiler.toArgumentTypeSets(argumentTypes);
    TypedFunction function =
        TypeInference.inferTypes(
            IrModule.deserialize(serializedIr), argumentTypeSets, PyTypeSet.ofEachValue(constants));
    function
        .streamReachableInstructions()
        .flatMap(typed -> typed.overloads().stream())
        .forEach(bound -> coveredIntrinsics.add(bound.overload().method));
    BytecodeGenerator generator = new BytecodeGenerator(function, new int[constants.size()]);
    ClassReader classFile = new ClassReader(generator.generateClassFile());
    assertTrue(
        IntStream.range(1, classFile.getItemCount())
            .map(poolIndex -> classFile.readByte(classFile.getItem(poolIndex) - 1))
            .allMatch(ALLOWED_CONSTANT_TAGS::contains),
        "The generated class has a string or a number among its constants");
  }

  private static List<DataType> parseTypes(Object ddlStrings) {
    return ((List<?>) ddlStrings).stream().map(ddl -> DataType.fromDDL((String) ddl)).toList();
  }

  private static ValueVector buildArgumentVector(DataType type, List<?> rows, int argumentIndex) {
    ValueVector vector = new ValueVector(type, rows.size());
    UnaryOperator<Object> toCatalyst =
        type instanceof MapType mapType
            ? value -> createMap(mapType, (Object[]) value)
            : PickleCodec.createResultCoercer(type);
    for (int rowId = 0; rowId < rows.size(); rowId++) {
      vector.setValue(rowId, toCatalyst.apply(((List<?>) rows.get(rowId)).get(argumentIndex)));
    }
    return vector;
  }

  private static MapData createMap(MapType type, Object[] keysAndValues) {
    return keysAndValues == null
        ? null
        : new ArrayBasedMapData(
            createArray(type.keyType(), keysAndValues[0]),
            createArray(type.valueType(), keysAndValues[1]));
  }

  private static ArrayData createArray(DataType elementType, Object elements) {
    return (ArrayData)
        PickleCodec.createResultCoercer(DataTypes.createArrayType(elementType)).apply(elements);
  }

  private static List<String> formatArguments(List<ValueVector> arguments, int rowId) {
    return arguments.stream()
        .map(vector ->
            vector.getDataType().equals(DataTypes.DoubleType)
                ? "" + vector.getValue(rowId)
                : formatValue(vector.getValue(rowId), vector.getDataType()))
        .toList();
  }

  /** Formats a Spark value as {@code format_value} in {@code oracle/results.py} does Python's. */
  private static String formatValue(Object value, DataType type) {
    List<DataType> childTypes = DataTypeUtils.getChildTypes(type);
    return switch (value) {
      case null -> "none";
      case ArrayData array ->
          IntStream.range(0, array.numElements())
              .mapToObj(index -> array.isNullAt(index) ? null : array.get(index, childTypes.get(0)))
              .map(element -> formatValue(element, childTypes.get(0)))
              .collect(Collectors.joining(" ", "[", "]"));
      case InternalRow row ->
          IntStream.range(0, row.numFields())
              .mapToObj(ordinal ->
                  formatValue(row.get(ordinal, childTypes.get(ordinal)), childTypes.get(ordinal)))
              .collect(Collectors.joining(" ", "(", ")"));
      case MapData map ->
          "{"
              + formatValue(map.keyArray(), DataTypes.createArrayType(childTypes.get(0)))
              + formatValue(map.valueArray(), DataTypes.createArrayType(childTypes.get(1)))
              + "}";
      case Double number -> number.isNaN() ? "nan" : "f" + Double.doubleToLongBits(number);
      case byte[] bytes -> Arrays.toString(bytes);
      case UTF8String string -> "'" + string + "'";
      default -> value.toString();
    };
  }
}
