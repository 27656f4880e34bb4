// Folds and scans of small rows on the CPU, with one kernel for every length. It runs the same
// programs as rows.cuh. Since it holds no row, it goes through each once for each reduction, and
// then once more to store the results.
//
// A pass takes whole chunks, and then the elements that are left one by one. Either is a subtree of
// the row's tree (tree.cuh), and the finished subtrees wait on a stack, as in reduce.cuh.
#pragma once
#include "folds/tree.cuh"

using Args = TeamArgs;
struct Shared {};

template <int N> using Piece = Fragment<1, N, 1, false, N>;

// The subtrees before element i: one at each level whose bit is set in i.
struct Stack {
    static constexpr int HEIGHT = 32;
    alignas(16) char levels[HEIGHT][STATE_BYTES];

    template <class T> INLINE T &at(int level) { return (T &)levels[level]; }

    // Calls visit(subtree) for those before `index`, from the shortest up.
    template <class T, class Visit> INLINE void each(u32 index, Visit visit) {
        for (; index; index &= index - 1) visit(at<T>(highest_bit(index & -index)));
    }

    // Adds the total of the `size` elements from `index` on.
    template <class T, class Join> INLINE void push(T total, u32 index, u32 size, Join join) {
        for (; index & size; size *= 2) total = join(at<T>(highest_bit(size)), total);
        at<T>(highest_bit(size)) = total;
    }
};

struct Row {
    Index number, length;
    Stack stacks[FOLD_COUNT];
};

// What the program's `compute` sees: N elements. It does nothing beyond the pass's own reduction.
template <int N> struct Visit : Piece<N> {
    Row &row;
    Piece<1> each_row;
    int reductions_ahead; // that earlier passes have finished. Below zero, the pass is over

    INLINE u32 index() const { return this->packs.first; }

    template <class Each> INLINE auto map(Each each) const {
        using Mapped = decltype(Piece<N>::map(each));
        return reductions_ahead < 0 ? Mapped{} : Piece<N>::map(each);
    }

    template <class F, class Term, class Tag = NoIndex>
    INLINE auto reduce(F fold, Term term, Tag tag = {}) {
        using Total = typename F::Total;
        Stack &stack = row.stacks[F::number];
        Values<typename F::Result, 1, 1, 1> result = {};
        if (reductions_ahead > 0) {
            Total total = F::template identity<Total>();
            stack.each<Total>(row.length, [&](Total tree) { total = F::merge(tree, total); });
            result[At{}] = fold.finish(total, row.length);
        } else if (reductions_ahead == 0) {
            const auto leaves = Piece<N>::map([&](At at) { return F::lift(term(at), tag(at)); });
            const auto total = thread_tree<F, N>([&](int j) { return leaves[{0, j, 0}]; });
            stack.push(cast<Total>(total), index(), N, F::template merge<Total>);
        }
        reductions_ahead--;
        return result;
    }

    // Sklansky's scan (tree.cuh), within the piece and then through the stack.
    template <class F, class Term> INLINE auto scan(F, Term term) {
        using Part = typename F::Part;
        Part items[N], running[N];
        auto carry_into = [&](int j, Part carry) { running[j] = F::combine(carry, running[j]); };
        if (reductions_ahead >= 0) {
            FOR_UNROLLED (int j = 0; j < N; j++) {
                items[j] = F::lift(term(At{0, j, 0}), 0);
                running[j] = F::exclusive ? F::template identity<Part>() : items[j];
            }
            const Part total = thread_scan<F>(items, carry_into);
            Stack &stack = row.stacks[F::number];
            stack.each<Part>(index(), [&](Part carry) {
                FOR_UNROLLED (int j = 0; j < N; j++) carry_into(j, carry);
            });
            stack.push(total, index(), N, F::template combine<Part>);
            if (F::exclusive && index() == 0) running[0] = F::empty();
        }
        return map([&](At at) { return F::settle(running[at.pack]); });
    }
};

// A row's own results are stored last, since they may replace inputs.
template <int N> INLINE void visit(const Program &program, Row &row, int pass, Index first) {
    const Steps own = Steps::only(row.number);
    const bool writes = pass == PASSES;
    Visit<N> piece = {{program.space, own, Steps::until(first + N, first, 1), writes},
                      row,
                      {program.space, own, Steps::only(0), writes && first + N == row.length},
                      pass};
    program.compute(piece);
}

INLINE void run(const Args &args, const Program &program, Shared &, u32 block) {
    Row row;
    row.number = Index(block);
    row.length = Index(args.length);
    for (int pass = 0; pass <= PASSES; pass++) {
        Index first = pass < PASSES || WRITES_ELEMENTS ? 0 : row.length - 1;
        for (; first + BATCH <= row.length; first += BATCH) visit<BATCH>(program, row, pass, first);
        for (; first < row.length; first++) visit<1>(program, row, pass, first);
    }
}
