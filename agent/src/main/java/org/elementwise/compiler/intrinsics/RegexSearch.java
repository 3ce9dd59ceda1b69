package org.elementwise.compiler.intrinsics;

import java.util.regex.Matcher;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyMatch;
import org.elementwise.compiler.types.PyPattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the matches of a {@link PyPattern} in one text, by Python's rules for empty matches. It
 * charges the {@link ExecutionBudget} for each character that Java's engine reads, so a pattern
 * that backtracks excessively {@linkplain Fallback falls back} to Python, and can be cancelled.
 */
final class RegexSearch implements CharSequence {
  private static final int READS_PER_CHARGE = 1 << 10;
  private static final int COST_PER_READ = 4;

  private final ExecutionBudget budget;
  private final PyPattern pattern;
  private final String text;
  private final boolean isAscii;
  private final Matcher matcher;

  /** Used after an empty match, where Python looks for a longer match at the same offset. */
  private @Nullable Matcher advancingMatcher;

  private int readCount;
  private int nextOffset;
  private boolean wasLastMatchEmpty;

  RegexSearch(ExecutionBudget budget, PyPattern pattern, String text) {
    this.budget = budget;
    this.pattern = pattern;
    this.text = text;
    budget.chargeCost(text.length());
    isAscii = CodePoints.isAscii(text);
    if (!isAscii && pattern.usesCategories) {
      UnicodeStability.requireStable(text);
    }
    // Java 8 compares too many code points for a backreference to a surrogate pair.
    Fallback.require(!pattern.hasBackreference || CodePoints.getLength(text) == text.length());
    matcher = pattern.getJavaPattern(isAscii, false).matcher(this);
  }

  @Nullable PyMatch matchPrefix() {
    return matcher.lookingAt() ? createMatch(matcher) : null;
  }

  @Nullable PyMatch matchWholeText() {
    return matcher.matches() ? createMatch(matcher) : null;
  }

  /** Returns the next match that does not overlap the previous one, or null. */
  @Nullable PyMatch findNext() {
    if (pattern.hasFirstCharacters()) {
      return findAtPossibleStarts();
    }
    Matcher activeMatcher = matcher;
    if (wasLastMatchEmpty) {
      if (advancingMatcher == null) {
        advancingMatcher = pattern.getJavaPattern(isAscii, true).matcher(this);
      }
      activeMatcher = advancingMatcher;
    }
    if (!activeMatcher.find(nextOffset)) {
      return null;
    }
    nextOffset = activeMatcher.end();
    wasLastMatchEmpty = activeMatcher.start() == nextOffset;
    return createMatch(activeMatcher);
  }

  private @Nullable PyMatch findAtPossibleStarts() {
    matcher.useTransparentBounds(true).useAnchoringBounds(false);
    for (int offset = nextOffset;
        (offset = pattern.findPossibleStart(text, offset)) >= 0;
        offset++) {
      if (matcher.region(offset, text.length()).lookingAt()) {
        nextOffset = matcher.end();
        return createMatch(matcher);
      }
    }
    return null;
  }

  private PyMatch createMatch(Matcher result) {
    int[] offsets = new int[2 * (pattern.groupCount + 1)];
    budget.chargeCost(ExecutionBudget.ITEM_COST * offsets.length);
    for (int group = 0; group <= pattern.groupCount; group++) {
      offsets[2 * group] = result.start(group);
      offsets[2 * group + 1] = result.end(group);
    }
    return new PyMatch(pattern, text, offsets);
  }

  @Override
  public char charAt(int offset) {
    if (++readCount % READS_PER_CHARGE == 0) {
      budget.chargeCost(READS_PER_CHARGE * COST_PER_READ);
    }
    return text.charAt(offset);
  }

  @Override
  public int length() {
    return text.length();
  }

  @Override
  public CharSequence subSequence(int startOffset, int endOffset) {
    return text.substring(startOffset, endOffset);
  }

  @Override
  public String toString() {
    return text;
  }
}
