package org.elementwise.compiler.analysis;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.elementwise.compiler.intrinsics.Intrinsic;
import org.elementwise.compiler.ir.Instruction;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.PyError;
import org.elementwise.compiler.types.PyType;
import org.elementwise.compiler.types.PyTypeSet;

/**
 * A Java method that implements an {@link Intrinsic} for some operand types. Its <i>parameters</i>
 * are those that receive Python values: all but a leading {@link ExecutionBudget}.
 */
public final class Overload {
  public final Method method;
  public final Intrinsic annotation;
  public final boolean takesBudget;

  /** The {@link PyTypeSet} of the result. It is empty if the overload always raises. */
  public final int resultTypes;

  private final List<Class<?>> parameterClasses;

  /**
   * The entries of {@link Intrinsic#keywords} without {@code *}, one for each of the last
   * parameters.
   */
  private final List<String> keywords;

  private final int maxPositionalCount;

  Overload(Method method) {
    this.method = method;
    annotation = method.getAnnotation(Intrinsic.class);
    List<Class<?>> classes = Arrays.asList(method.getParameterTypes());
    takesBudget = classes.indexOf(ExecutionBudget.class) == 0;
    parameterClasses = classes.subList(takesBudget ? 1 : 0, classes.size());
    resultTypes = alwaysRaises() ? 0 : PyTypeSet.ofJavaType(method.getReturnType());
    List<String> entries = Arrays.asList(annotation.keywords());
    keywords = entries.stream().filter(entry -> !entry.equals("*")).toList();
    int keywordOnlyCount = entries.contains("*") ? keywords.size() - entries.indexOf("*") : 0;
    maxPositionalCount =
        method.isVarArgs() ? Integer.MAX_VALUE : parameterClasses.size() - keywordOnlyCount;
  }

  /** Returns true if the method returns a {@link PyError}, which the compiled code then throws. */
  public boolean alwaysRaises() {
    return method.getReturnType() == PyError.class;
  }

  /** Returns the number of parameters, not counting a varargs array. */
  public int getFixedParameterCount() {
    return parameterClasses.size() - (method.isVarArgs() ? 1 : 0);
  }

  public Class<?> getParameterClass(int parameterIndex) {
    return parameterClasses.get(Math.min(parameterIndex, parameterClasses.size() - 1));
  }

  /** Assigns the operands of {@code call} to the parameters as Python does, if they fit. */
  Optional<BoundOverload> bindOperands(Instruction call) {
    int operandCount = call.operands().length;
    int positionalCount = operandCount - call.keywords().size();
    int firstKeywordIndex = getFixedParameterCount() - keywords.size();
    int[] operandIndexes = new int[Math.max(getFixedParameterCount(), positionalCount)];
    int[] acceptedTypes = new int[operandCount];
    for (int parameterIndex = 0; parameterIndex < operandIndexes.length; parameterIndex++) {
      int operandIndex = parameterIndex;
      if (parameterIndex >= positionalCount) {
        String keyword =
            parameterIndex < firstKeywordIndex
                ? ""
                : keywords.get(parameterIndex - firstKeywordIndex);
        int keywordIndex = call.keywords().indexOf(keyword.replace("=", ""));
        if (keywordIndex < 0 && !keyword.endsWith("=")) {
          return Optional.empty();
        }
        operandIndex = keywordIndex < 0 ? BoundOverload.OMITTED : positionalCount + keywordIndex;
      } else if (parameterIndex >= maxPositionalCount) {
        return Optional.empty();
      }
      operandIndexes[parameterIndex] = operandIndex;
      if (operandIndex != BoundOverload.OMITTED) {
        acceptedTypes[operandIndex] = toAcceptedTypes(getParameterClass(parameterIndex));
      }
    }
    // An operand accepts no type if its keyword is unknown, or names a positional argument.
    return IntStream.of(acceptedTypes).allMatch(types -> types != 0)
        ? Optional.of(new BoundOverload(this, operandIndexes, acceptedTypes))
        : Optional.empty();
  }

  /** Returns the number of accepted types over all parameters. A lower count is more specific. */
  int countAcceptedTypes() {
    return method.isVarArgs()
        ? Integer.MAX_VALUE
        : parameterClasses.stream().mapToInt(this::toAcceptedTypes).map(Integer::bitCount).sum();
  }

  private int toAcceptedTypes(Class<?> javaType) {
    if (javaType.isArray()) {
      return PyTypeSet.ANY;
    } else if (annotation.widensOperands() && javaType == double.class) {
      return PyTypeSet.NUMBERS;
    } else if (annotation.widensOperands() && javaType == long.class) {
      return PyTypeSet.of(PyType.INT) | PyTypeSet.of(PyType.BOOL);
    }
    return PyTypeSet.ofJavaType(javaType);
  }
}
