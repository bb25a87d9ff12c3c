"""SSD on our backbone, with anchors of the defects' sizes."""

model = dict(
    _delete_=True,
    type="SingleStageDetector",
    neck=dict(
        type="SSDNeck", in_channels=(128, 256), out_channels=(128, 256, 128), level_strides=(2,), level_paddings=(1,),
        l2_norm_scale=None, norm_cfg=dict(type="BN"),
    ),
    bbox_head=dict(
        type="SSDHead",
        in_channels=(128, 256, 128),
        num_classes=6,
        anchor_generator=dict(
            type="SSDAnchorGenerator", scale_major=False, strides=[8, 16, 32], ratios=[[2], [2], [2]],
            min_sizes=[18, 34, 64], max_sizes=[34, 64, 110],
        ),
        bbox_coder=dict(type="DeltaXYWHBBoxCoder", target_stds=[0.1, 0.1, 0.2, 0.2]),
    ),
    train_cfg=dict(
        assigner=dict(type="MaxIoUAssigner", pos_iou_thr=0.5, neg_iou_thr=0.5, gt_max_assign_all=False),
        sampler=dict(type="PseudoSampler"),
        smoothl1_beta=1.0,
        allowed_border=-1,
        pos_weight=-1,
        neg_pos_ratio=3,
    ),
    test_cfg=dict(nms_pre=1000, nms=dict(type="nms", iou_threshold=0.45), score_thr=0.01, max_per_img=300),
)  # fmt: skip
