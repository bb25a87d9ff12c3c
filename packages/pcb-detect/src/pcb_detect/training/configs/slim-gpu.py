"""`slim` with mosaics of nine times the area, since a GPU spends its time per picture and not per pixel."""

_base_ = "slim.py"

pictures = dict(side=864)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3))
model = dict(
    train_cfg=dict(
        rpn_proposal=dict(nms_pre=3000, max_per_img=1200),
        rcnn=[
            dict(
                assigner=dict(type="MaxIoUAssigner", pos_iou_thr=least, neg_iou_thr=least, match_low_quality=False),
                sampler=dict(type="RandomSampler", num=count, pos_fraction=0.5, add_gt_as_proposals=False),
                pos_weight=-1,
            )
            for least, count in ((0.4, 1000), (0.5, 860), (0.6, 720))
        ],
    )
)
