package index

import (
	"slices"
	"unsafe"

	"github.com/lakeferry/lakeferry/internal/hudi/keytable"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
)

// A contest finds the winner for each staged key: of the rows after its last delete, the one with
// the largest precombine value, and of those the latest. It must be given the staged deletes
// first, then the staged rows, then the stored entries.
type contest struct {
	stored *merge.Reader
	router *router

	keys       keytable.Table
	contenders []contender // by key number
	holders    []holder
}

// A contender is the best staged row of a key.
type contender struct {
	row, order int64
	rank       merge.Rank
	// deletedAt is the order of the key's last staged delete, or -1.
	deletedAt int64
	// lastHolder is a position in holders + 1.
	lastHolder int32
}

func (c *contender) isDelete() bool { return c.order == c.deletedAt }

// A holder is what one slice holds of a key. A key has several only if it has moved between
// groups, or if another writer doubled it.
type holder struct {
	source, previous int32
	position         int32 // in the base file, or -1
	// outranks says that a logged row, deleted or not, would beat the staged one from a base file.
	outranks bool
	base     merge.Rank
	logged   merge.Logged
}

// bytesPerKey is the memory that a key takes beside its text.
func bytesPerKey(withHolder bool) int64 {
	size := 40 + unsafe.Sizeof(contender{})
	if withHolder {
		size += unsafe.Sizeof(holder{})
	}
	return int64(size)
}

func (c *contest) grow(keys, keyBytes int) {
	c.keys.Grow(keys, keyBytes)
	c.contenders = slices.Grow(c.contenders, keys)
	if len(c.router.candidates) > 0 {
		c.holders = slices.Grow(c.holders, keys)
	}
}

func (c *contest) add(e *entry) {
	if e.source == stagedSource {
		c.addStaged(e)
		return
	}
	number := c.keys.Find(e.Key)
	if number < 0 {
		return
	}
	last := &c.contenders[number].lastHolder
	if e.Kind == merge.BaseRow || *last == 0 || c.holders[*last-1].source != e.source {
		h := holder{source: e.source, previous: *last, position: -1}
		if e.Kind == merge.BaseRow {
			h.position, h.base = int32(e.Position), e.Rank.Clone()
		}
		c.holders = append(c.holders, h)
		*last = int32(len(c.holders))
	}
	if e.Kind != merge.BaseRow {
		for i := *last; i > 0 && c.holders[i-1].source == e.source; i = c.holders[i-1].previous {
			h := &c.holders[i-1]
			c.stored.Log(&h.logged, e.Entry)
			h.outranks = h.outranks || c.stored.BaseWins(e.Rank, merge.Logged{Kind: merge.LogRow, Rank: c.contenders[number].rank}) && e.Kind == merge.LogRow
		}
	}
}

func (c *contest) addStaged(e *entry) {
	next := contender{row: int64(e.Position), order: e.order, rank: e.Rank.Clone(), deletedAt: -1}
	if e.Kind == merge.Delete {
		next.deletedAt = e.order
	}
	number, added := c.keys.Add(e.Key)
	if added {
		c.contenders = append(c.contenders, next)
		return
	}
	best := &c.contenders[number]
	wins := next.order > best.order
	if !best.isDelete() && next.rank != best.rank {
		wins = next.order > best.deletedAt && next.rank.Above(best.rank)
	}
	if wins {
		next.deletedAt = max(next.deletedAt, best.deletedAt)
		*best, next = next, *best
	}
	c.router.leaveOut(next.row)
	c.router.Superseded++
}

// decide routes the winners that are not inserts, and empties the contest.
func (c *contest) decide() {
	for i := range c.contenders {
		staged := &c.contenders[i]
		if staged.isDelete() {
			c.router.leaveOut(staged.row)
			c.router.Deleted++
		}
		if staged.lastHolder != 0 {
			c.decideStored(staged)
		}
	}
	c.keys.Reset()
	c.contenders, c.holders = c.contenders[:0], c.holders[:0]
}

// current returns the rank of the row that readers see, if they see one.
func (c *contest) current(h *holder) (rank merge.Rank, live bool) {
	if h.position >= 0 && c.stored.BaseWins(h.base, h.logged) {
		return h.base, true
	}
	return h.logged.Rank, h.logged.Kind == merge.LogRow
}

// decideStored lets a staged row replace its key in its own partition, and removes the key elsewhere.
func (c *contest) decideStored(staged *contender) {
	r := c.router
	var target *holder
	for i := staged.lastHolder; i > 0; i = c.holders[i-1].previous {
		h := &c.holders[i-1]
		rank, live := c.current(h)
		if live && staged.deletedAt < 0 && rank.Above(staged.rank) {
			// Hudi's releases disagree on a logged loser, so only winners are written.
			r.leaveOut(staged.row)
			r.Outdated++
			return
		}
		// A deleted key returns to the group that still holds it, or Spark's index may find it twice.
		if (live || target == nil) && !staged.isDelete() && r.isHome(h.source, staged.row) {
			target = h
		}
	}
	for i := staged.lastHolder; i > 0; i = c.holders[i-1].previous {
		h := &c.holders[i-1]
		if h == target {
			r.leaveOut(staged.row)
			r.add(int(h.source), Change{Row: staged.row, Position: h.position})
			r.rewrite[h.source] = r.rewrite[h.source] || c.wouldHide(h, staged.rank)
		} else if _, live := c.current(h); live {
			r.add(int(h.source), Change{Row: staged.row, Position: h.position, Remove: true})
			// A logged delete would take the new row with it.
			r.rewrite[h.source] = r.rewrite[h.source] || target != nil && h.source == target.source
		}
	}
}

// wouldHide reports whether readers would let an older, deleted row beat a row logged now.
func (c *contest) wouldHide(h *holder, rank merge.Rank) bool {
	logged := merge.Logged{Kind: merge.LogRow, Rank: rank}
	// Hudi 0.15 ranks logged rows against each other even where it ranks none against the base file.
	return h.logged.Kind == merge.RankedDelete || h.logged.Kind == merge.LogRow && h.logged.Rank.Above(rank) ||
		h.position >= 0 && c.stored.BaseWins(h.base, logged) ||
		h.outranks && c.router.candidates[h.source].Compacting != "" // the plan may move that row, without its delete, into the base file
}
